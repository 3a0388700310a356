// The outputs of this family are all constants, so it has no rules to define.
