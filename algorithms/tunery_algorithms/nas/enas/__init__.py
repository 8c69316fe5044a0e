"""ENAS: an LSTM controller that proposes architectures and learns from their results by REINFORCE."""
