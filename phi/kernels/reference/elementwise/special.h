// The special functions that the standard library lacks, to about double precision.

#ifndef PROA_PHI_KERNELS_REFERENCE_ELEMENTWISE_SPECIAL_H_
#define PROA_PHI_KERNELS_REFERENCE_ELEMENTWISE_SPECIAL_H_

namespace proa::phi::reference {

double InverseErf(double x);

// std::lgamma, without its write to a global.
double LogGamma(double x);

// Derivative n + 1 of LogGamma, for n from 0 to 170. At a pole it is infinite, or NaN if the two
// sides disagree; but the sign of a zero picks a side.
double Polygamma(int n, double x);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_ELEMENTWISE_SPECIAL_H_
