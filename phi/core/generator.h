// Random numbers that are a function of a key and a position, so that any thread can compute any
// part of a tensor. They are for models, and not for secrets.

#ifndef PROA_PHI_CORE_GENERATOR_H_
#define PROA_PHI_CORE_GENERATOR_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace proa::phi {

// The sequence of SplitMix64 (Steele, Lea and Flood, 2014), from a start that the key decides.
class RandomStream {
 public:
  explicit constexpr RandomStream(uint64_t key) : start_(Mix(key)) {}

  constexpr uint64_t operator[](uint64_t position) const {
    return Mix(start_ + (position + 1) * 0x9e3779b97f4a7c15);
  }
  // Another stream for each position, for work that takes an open-ended count of numbers.
  constexpr RandomStream Branch(uint64_t position) const { return RandomStream((*this)[position]); }

  // From 0 up to, but without, 1.
  constexpr double Fraction(uint64_t position) const {
    return static_cast<double>(static_cast<int64_t>((*this)[position] >> 11)) * 0x1p-53;
  }
  // Each number below `bound` > 0 is equally likely.
  constexpr uint64_t Below(uint64_t position, uint64_t bound) const {
    for (uint64_t bits = (*this)[position];; bits = RandomStream(bits)[0]) {
      const __uint128_t product = static_cast<__uint128_t>(bits) * bound;
      const auto rest = static_cast<uint64_t>(product);
      if (rest >= bound || rest >= -bound % bound) return static_cast<uint64_t>(product >> 64);
    }
  }

 private:
  static constexpr uint64_t Mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t start_;
};

// Gives each run of a random op a stream of its own. Any number of threads may draw at once; their
// order then decides which gets which.
class Generator {
 public:
  struct State {
    uint64_t seed = 0;
    uint64_t offset = 0;  // The number of draws since it was seeded.
  };

  // What ops draw from. Until it is seeded, it differs from one process to the next.
  static Generator& Global();

  explicit Generator(uint64_t seed) : seed_(seed) {}

  RandomStream Draw();

  void Seed(uint64_t seed) { set_state({.seed = seed}); }
  State state() const { return {seed_, offset_}; }
  void set_state(State state) {
    seed_ = state.seed;
    offset_ = state.offset;
  }

 private:
  std::atomic<uint64_t> seed_;
  std::atomic<uint64_t> offset_ = 0;
};

// While one lives, this thread's draws are logged or repeated, so that a computation can be done
// again with the same random numbers, whatever other threads draw meanwhile.
class DrawScope {
 public:
  // Appends each draw to `log`, unless that is null.
  static DrawScope Logging(std::vector<RandomStream>* log) { return {log, nullptr}; }
  // Gives the draws of `log` in order, and new ones after those.
  static DrawScope Repeating(const std::vector<RandomStream>& log) { return {nullptr, &log}; }
  DrawScope(const DrawScope&) = delete;
  DrawScope& operator=(const DrawScope&) = delete;
  ~DrawScope();

 private:
  friend class Generator;

  DrawScope(std::vector<RandomStream>* logged, const std::vector<RandomStream>* repeated);

  std::vector<RandomStream>* logged_;
  const std::vector<RandomStream>* repeated_;
  size_t next_ = 0;
  DrawScope* outer_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_GENERATOR_H_
