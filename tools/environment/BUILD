exports_files(glob(["*.lock"]) + ["environment.py"])
