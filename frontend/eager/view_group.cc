#include "proa/frontend/eager/view_group.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>

#include "proa/frontend/eager/launch.h"
#include "proa/frontend/eager/leaf.h"
#include "proa/frontend/eager/variable.h"

namespace proa::eager {
namespace {

// Where an array's elements lie in their buffer, without the buffer.
Array PlacesOf(Array array) {
  array.buffer = nullptr;
  return array;
}

// Zeroed memory that stands for the stretch of a buffer which two arrays span. A gradient that is
// put at the places of one and read at those of the other has passed through every view op between
// the two, whichever they were. That holds between complex numbers and their parts too.
class Canvas {
 public:
  Canvas(const Array& a, const Array& b, phi::Device device)
      // Rounding down keeps every element aligned.
      : begin_(std::min(a.ByteRange().first, b.ByteRange().first) / 16 * 16),
        buffer_(std::make_shared<Buffer>(
            std::max(a.ByteRange().second, b.ByteRange().second) - begin_, device)) {
    FillWithZeros({.buffer = buffer_,
                   .shape = {static_cast<int64_t>(buffer_->bytes())},
                   .dtype = phi::DType::kUint8});
  }

  Array At(Array places) const {
    places.buffer = buffer_;
    places.offset -= begin_;
    return places;
  }

 private:
  int64_t begin_;
  std::shared_ptr<Buffer> buffer_;
};

// target += source, where an element that the target has twice gets both of its addends.
void AddRepeated(const Array& source, const Array& target) {
  if (const std::optional<int> axis = target.RepeatingAxis()) {
    for (int64_t i = 0; i < target.shape[*axis]; ++i) {
      AddRepeated(source.Selected(*axis, i), target.Selected(*axis, i));
    }
    return;
  }
  phi::Operand sum = FromArray(target);
  AddInto(sum, FromArray(source));
}

// A linear map that takes values from the places of `from`, zeroes those at the places of `erased`,
// and gives what is at the places of `to`. Its gradient is the same map in the other direction.
struct Move {
  Move Reversed() const { return {to, from, erased}; }
  // Recorded, for gradients of higher orders.
  phi::Operand operator()(const phi::Operand& x) const;

  Array from;
  Array to;
  std::optional<Array> erased;
};

// Its output is the sum of a Move of each input.
class MoveNode final : public Node {
 public:
  MoveNode(const Array& output, phi::Device device) {
    AddOutput({output.shape, output.dtype, output.layout}, device);
  }

  void Add(Edge input, Move move) {
    AddEdge(std::move(input));
    moves_.push_back(std::move(move));
  }

  std::string_view name() const override { return "view"; }

  Gradients Backward(const Request& request) override {
    Gradients results(moves_.size());
    for (size_t i = 0; i < moves_.size(); ++i) {
      if (request.needed[i]) results[i] = moves_[i].Reversed()(request.grads[0]);
    }
    return results;
  }

 private:
  std::vector<Move> moves_;
};

phi::Operand Move::operator()(const phi::Operand& x) const {
  if (!erased && SamePlaces(from, to)) return x;
  const Array& values = Concrete(x).array();
  const Canvas canvas(from, to, values.device());
  if (from.RepeatingAxis()) {
    AddRepeated(values, canvas.At(from));
  } else {
    CopyElements(values, canvas.At(from));
  }
  if (erased) FillWithZeros(canvas.At(*erased));
  const Array moved = canvas.At(to);
  const bool fills_canvas = moved.dense() && moved.bytes() == moved.buffer->bytes();
  phi::Operand result = FromArray(fills_canvas ? moved : DenseCopy(moved));
  if (ShouldRecord({x})) {
    const auto node = std::make_shared<MoveNode>(to, values.device());
    node->Add(Concrete(x).edge(), *this);
    Concrete(result).set_history({node});
  }
  return result;
}

}  // namespace

ViewGroup::ViewGroup(Array whole, Edge history)
    : whole_(PlacesOf(std::move(whole))), history_(std::move(history)) {}

void ViewGroup::Write(const Array& part, Edge history) {
  if (SamePlaces(part, whole_)) {
    ranges_.clear();
  } else if (history.node != nullptr || history_.node != nullptr) {
    const auto node = std::make_shared<MoveNode>(whole_, part.device());
    node->Add(history_, {whole_, whole_, PlacesOf(part)});
    node->Add(std::move(history), {PlacesOf(part), whole_});
    history = {node};
  }
  ranges_.push_back(part.ByteRange());
  ++writes_;
  std::swap(history_, history);
}

bool ViewGroup::Reached(const Array& part, int64_t writes) const {
  const std::pair<int64_t, int64_t> own = part.ByteRange();
  const int64_t unseen = std::min<int64_t>(writes_ - writes, std::ssize(ranges_));
  return std::any_of(ranges_.end() - unseen, ranges_.end(), [&](const auto& written) {
    return written.first < own.second && own.first < written.second;
  });
}

Edge HistoryOfPart(const Array& part, const Array& whole, phi::Device device, Edge history) {
  if (history.node == nullptr) return {};
  const auto node = std::make_shared<MoveNode>(part, device);
  node->Add(std::move(history), {PlacesOf(whole), PlacesOf(part)});
  return {node};
}

}  // namespace proa::eager
