from proa._C import inference as inference
