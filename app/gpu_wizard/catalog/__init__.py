"""What the wizard knows: the Framework and Vendor interfaces, and the tables behind them."""
