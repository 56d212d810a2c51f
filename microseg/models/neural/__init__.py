"""The neural models of Zhang, Fu and Yu, with their embeddings and the torch training loop."""
