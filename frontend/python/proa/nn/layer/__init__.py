"""The layers, a module for each family. `proa.nn` has them all."""
