"""BERT-like encoders on our kernels, with weights that PyTorch wrote."""
