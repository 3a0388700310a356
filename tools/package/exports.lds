{
  global:
    /* What is in the namespace proa: functions and data, then methods with qualifiers. */
    _ZN4proa*; _ZN[KRO]4proa*; _ZNK[RO]4proa*;
    /* Type information, virtual tables, and thread-local variables' wrappers. */
    _ZT[HISVW]N4proa*;
    /* The statics of inline functions and their guards, of which a process must have one copy. */
    _ZZN4proa*; _ZZNK4proa*; _ZGVN4proa*; _ZGVZN4proa*; _ZGVZNK4proa*;
  local: *;
};
