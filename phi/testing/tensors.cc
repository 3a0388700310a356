#include "proa/phi/testing/tensors.h"

#include <cmath>
#include <complex>
#include <random>
#include <stdexcept>

namespace proa::phi {
namespace {

template <typename Element>
Tensor Generate(const Shape& shape, DType dtype, Element element) {
  Tensor tensor = Ok(Tensor::Allocate(dtype, shape));
  VisitDType(dtype, [&]<typename T>() {
    int64_t index = 0;
    for (T& value : tensor.values<T>()) value = Convert<T>(element(index++));
  });
  return tensor;
}

template <typename T>
Tensor Literal(DType dtype, const std::vector<T>& values, const std::optional<Shape>& given) {
  const Shape shape = given.value_or(Shape{std::ssize(values)});
  if (Product(shape) != std::ssize(values))
    throw std::invalid_argument("the values do not fit the shape");
  return Generate(shape, dtype, [&](int64_t i) { return values[i]; });
}

bool Near(double got, double wanted, double tolerance) {
  if (std::isnan(wanted)) return std::isnan(got);
  return got == wanted ||
         (std::isfinite(wanted) && std::abs(got - wanted) <= tolerance * (1 + std::abs(wanted)));
}

// The first element that differs, or -1.
template <typename T>
int64_t FirstDifference(absl::Span<const T> got, absl::Span<const T> wanted, double tolerance) {
  for (int64_t i = 0; i < std::ssize(got); ++i) {
    if constexpr (std::is_integral_v<T>) {
      if (got[i] != wanted[i]) return i;
    } else {
      const auto a = Convert<std::complex<double>>(got[i]);
      const auto b = Convert<std::complex<double>>(wanted[i]);
      if (!Near(a.real(), b.real(), tolerance) || !Near(a.imag(), b.imag(), tolerance)) return i;
    }
  }
  return -1;
}

class NearMatcher : public ::testing::MatcherInterface<const Tensor&> {
 public:
  NearMatcher(Tensor wanted, double tolerance)
      : wanted_(std::move(wanted)), tolerance_(tolerance) {}

  bool MatchAndExplain(const Tensor& got, ::testing::MatchResultListener* listener) const override {
    if (got.dtype() != wanted_.dtype() || got.shape() != wanted_.shape()) return false;
    int64_t at = -1;
    VisitDType(got.dtype(), [&]<typename T>() {
      at = FirstDifference<T>(got.values<T>(), wanted_.values<T>(), tolerance_);
    });
    if (at >= 0) {
      *listener << "element " << at << " is " << got.view().ScalarAt(at).as<double>() << ", not "
                << wanted_.view().ScalarAt(at).as<double>();
    }
    return at < 0;
  }

  void DescribeTo(std::ostream* out) const override {
    *out << "is within " << tolerance_ << " of ";
    PrintTo(wanted_, out);
  }

 private:
  Tensor wanted_;
  double tolerance_;
};

}  // namespace

Tensor F32(const std::vector<float>& values, const std::optional<Shape>& shape) {
  return Literal(DType::kFloat32, values, shape);
}
Tensor F64(const std::vector<double>& values, const std::optional<Shape>& shape) {
  return Literal(DType::kFloat64, values, shape);
}
Tensor I32(const std::vector<int32_t>& values, const std::optional<Shape>& shape) {
  return Literal(DType::kInt32, values, shape);
}
Tensor I64(const std::vector<int64_t>& values, const std::optional<Shape>& shape) {
  return Literal(DType::kInt64, values, shape);
}
Tensor Bool(const std::vector<int>& values, const std::optional<Shape>& shape) {
  return Literal(DType::kBool, values, shape);
}

Tensor Iota(const Shape& shape, DType dtype) {
  return Generate(shape, dtype, [](int64_t i) { return i; });
}

Tensor Random(const Shape& shape, uint32_t seed, double low, double high, DType dtype) {
  std::mt19937 bits(seed);
  return Generate(shape, dtype, [&](int64_t) {
    return low + ((high - low) * static_cast<double>(bits()) * 0x1p-32);
  });
}

::testing::Matcher<const Tensor&> TensorNear(const Tensor& wanted, double tolerance) {
  return ::testing::MakeMatcher(new NearMatcher(wanted, tolerance));
}

void PrintTo(const Tensor& tensor, std::ostream* out) {
  constexpr int64_t kShown = 24;
  *out << Name(tensor.dtype()) << ToString(tensor.shape()) << " {";
  for (int64_t i = 0; tensor.defined() && i < std::min(tensor.numel(), kShown); ++i) {
    *out << (i > 0 ? ", " : "") << tensor.view().ScalarAt(i).as<double>();
  }
  *out << (tensor.numel() > kShown ? "...}" : "}");
}

void Ok(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}

}  // namespace proa::phi
