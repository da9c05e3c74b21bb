"""A vendor's compiler with our steps in its middle. No other package calls a vendor's tool."""
