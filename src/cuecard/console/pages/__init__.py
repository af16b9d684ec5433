"""One module for each entry of the console's menu."""
