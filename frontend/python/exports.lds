/* Nothing else, so that no symbol of ours can clash with another extension's. */
{
  global: PyInit__C;
  local: *;
};
