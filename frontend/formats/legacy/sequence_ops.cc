#include "proa/frontend/formats/legacy/sequence_ops.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/sequence_ops.h"

namespace proa::formats {
namespace {

using ::proa::ir::IntArrayArg;
using ::proa::ir::ScalarArg;
using ::proa::ir::Value;
using Ints = std::vector<int64_t>;
using Translator = LegacyTranslator;

struct Packed {
  Value rows;
  Value offsets;
};

Packed PackedInput(Translator& t, const LodTable& lods, std::string_view slot) {
  const Value rows = t.Input(slot);
  const Value offsets = lods.Find(rows);
  if (!offsets) {
    t.Fail(Unsupported("input '", slot,
                       "' needs a LoD, which proa follows only from an input with lod_level 1, "
                       "im2sequence or sequence_unpad, and through ops that keep the rows"));
  }
  return {rows, offsets};
}

void SetPackedOutput(Translator& t, LodTable& lods, std::string_view slot, const Packed& packed) {
  t.SetOutput(slot, packed.rows);
  lods.Set(packed.rows, packed.offsets);
}

// The op, with the attributes that the file has for it.
template <typename Attrs>
phi::Op AsSaved(Translator& t) {
  const absl::StatusOr<phi::Op> op = MakeOp(Attrs::Def(), t.op(), Naming::kLegacy);
  t.Fail(op.status());
  return op.value_or(Attrs{});
}

// Each image becomes a sequence, with a row for each of its windows.
void ImageToSequence(Translator& t, LodTable& lods) {
  const phi::UnfoldAttrs unfold{.kernel_sizes = t.Attribute<Ints>("kernels", {}),
                                .strides = t.Attribute<Ints>("strides", {1, 1}),
                                .paddings = t.Attribute<Ints>("paddings", {0, 0, 0, 0})};
  const Value windows =
      t.Apply(phi::TransposeAttrs{.perm = {0, 2, 1}}, {t.Apply(unfold, {t.Input("X")})});
  const Value shape = t.Apply(phi::Shape64Attrs{}, {windows});
  const auto size = [&](int64_t axis) {
    return t.Apply(phi::SliceAttrs{.axes = {0}},
                   {shape, IntArrayArg(Ints{axis}), IntArrayArg(Ints{axis + 1})});
  };
  const Value count = t.Apply(phi::ScaleAttrs{.bias = 1}, {size(0), ScalarArg(1.0)});
  const Value images = t.Apply(phi::ArangeAttrs{}, {ScalarArg(0.0), count, ScalarArg(1.0)});
  SetPackedOutput(t, lods, "Out",
                  {t.Apply(phi::FlattenAttrs{.start_axis = 0, .stop_axis = 1}, {windows}),
                   t.Apply(phi::MultiplyAttrs{}, {images, size(1)})});
}

void Lstm(Translator& t, LodTable& lods) {
  const auto [x, offsets] = PackedInput(t, lods, "Input");
  const std::vector<Value> states = t.ApplyAll(AsSaved<phi::SequenceLstmAttrs>(t),
                                               {x, offsets, t.Input("Weight"), t.Input("Bias"),
                                                t.OptionalInput("H0"), t.OptionalInput("C0")});
  SetPackedOutput(t, lods, "Hidden", {states[0], offsets});
  SetPackedOutput(t, lods, "Cell", {states[1], offsets});
}

void Gru(Translator& t, LodTable& lods) {
  const auto [x, offsets] = PackedInput(t, lods, "Input");
  const Value hidden =
      t.Apply(AsSaved<phi::SequenceGruAttrs>(t),
              {x, offsets, t.Input("Weight"), t.OptionalInput("Bias"), t.OptionalInput("H0")});
  SetPackedOutput(t, lods, "Hidden", {hidden, offsets});
}

void Pool(Translator& t, LodTable& lods) {
  const auto [x, offsets] = PackedInput(t, lods, "X");
  t.SetOutput("Out", t.Apply(AsSaved<phi::SequencePoolAttrs>(t), {x, offsets}));
}

void Pad(Translator& t, LodTable& lods) {
  const auto [x, offsets] = PackedInput(t, lods, "X");
  const std::vector<Value> padded =
      t.ApplyAll(AsSaved<phi::SequencePadAttrs>(t), {x, offsets, t.Input("PadValue")});
  t.SetOutput("Out", padded[0]);
  t.SetOutput("Length", padded[1]);
}

void Unpad(Translator& t, LodTable& lods) {
  const std::vector<Value> packed =
      t.ApplyAll(phi::SequenceUnpadAttrs{}, {t.Input("X"), t.Input("Length")});
  SetPackedOutput(t, lods, "Out", {packed[0], packed[1]});
}

void CtcAlign(Translator& t, LodTable& lods) {
  if (!t.op().Inputs("InputLength").empty()) {
    return t.Fail(Unsupported("it is supported on a LoD, but not with input 'InputLength'"));
  }
  const auto [x, offsets] = PackedInput(t, lods, "Input");
  const std::vector<Value> kept = t.ApplyAll(AsSaved<phi::SequenceCtcAlignAttrs>(t), {x, offsets});
  SetPackedOutput(t, lods, "Output", {kept[0], kept[1]});
}

void CrfDecoding(Translator& t, LodTable& lods) {
  const phi::OpDef& def = phi::CrfDecodingAttrs::Def();
  if (!t.op().Inputs("Length").empty()) return t.Emit(def, t.Operands(def));
  const auto [x, offsets] = PackedInput(t, lods, "Emission");
  if (!t.ok()) return;
  const Value zero = t.Apply(phi::FullAttrs{.shape = {1}, .value = 0, .dtype = x.meta().dtype}, {});
  const std::vector<Value> padded = t.ApplyAll(phi::SequencePadAttrs{}, {x, offsets, zero});
  const Value tags =
      t.Apply(phi::CrfDecodingAttrs{}, {padded[0], t.Input("Transition"), Value(), padded[1]});
  SetPackedOutput(t, lods, "ViterbiPath",
                  {t.Apply(phi::SequenceUnpadAttrs{}, {tags, padded[1]}), offsets});
}

struct SequenceOp {
  std::string_view name;
  void (*translate)(Translator&, LodTable&);
};

constexpr auto kSequenceOps = std::to_array<SequenceOp>({
    {"crf_decoding", CrfDecoding},
    {"ctc_align", CtcAlign},
    {"gru", Gru},
    {"im2sequence", ImageToSequence},
    {"lstm", Lstm},
    {"sequence_pad", Pad},
    {"sequence_pool", Pool},
    {"sequence_unpad", Unpad},
});

}  // namespace

bool IsSequenceOp(std::string_view legacy_name) {
  return std::ranges::count(kSequenceOps, legacy_name, &SequenceOp::name) > 0;
}

void TranslateSequenceOp(LegacyTranslator& translator, LodTable& lods) {
  std::ranges::find(kSequenceOps, translator.op().name, &SequenceOp::name)
      ->translate(translator, lods);
}

}  // namespace proa::formats
