// Damages a file in ways that leave most of it valid, so that the damage gets past the parser.
// `donor` is another file of the same format, from which pieces are taken.

#ifndef PROA_TOOLS_FUZZ_MUTATE_H_
#define PROA_TOOLS_FUZZ_MUTATE_H_

#include <string>
#include <string_view>

#include "proa/tools/fuzz/dice.h"

namespace proa::fuzz {

void MutateBytes(Dice& dice, std::string& bytes, std::string_view donor);
// Changes numbers, words, lines and bracketed groups.
void MutateText(Dice& dice, std::string& text, std::string_view donor);
// Changes, drops or repeats a field at some depth, and keeps the lengths around it right.
void MutateProtobuf(Dice& dice, std::string& message, std::string_view donor);

}  // namespace proa::fuzz

#endif  // PROA_TOOLS_FUZZ_MUTATE_H_
