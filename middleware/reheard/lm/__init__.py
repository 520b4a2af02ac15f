"""Language models: background English, the class n-gram model and the LSTM."""
