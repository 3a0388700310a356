#ifndef PROA_TOOLS_FUZZ_DICE_H_
#define PROA_TOOLS_FUZZ_DICE_H_

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace proa::fuzz {

// Seeded choices, which are the same on every machine.
class Dice {
 public:
  explicit Dice(uint64_t seed) : bits_(seed) {}

  // From 0 up to but without `count`; 0 if that is.
  int64_t Below(uint64_t count) { return count == 0 ? 0 : static_cast<int64_t>(bits_() % count); }
  bool OneIn(uint64_t count) { return Below(count) == 0; }

  template <typename Range>
  const auto& From(const Range& choices) {
    return std::data(choices)[Below(std::size(choices))];
  }
  template <typename T>
  T From(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  // Where counts and offsets go wrong.
  int64_t Extreme() {
    const int shift = From({7, 8, 12, 15, 16, 20, 30, 31, 31, 32, 33, 46, 62, 63, 63});
    const uint64_t near = (uint64_t{1} << shift) + Below(3) - 1;
    return static_cast<int64_t>(OneIn(3) ? -near : near);
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace proa::fuzz

#endif  // PROA_TOOLS_FUZZ_DICE_H_
