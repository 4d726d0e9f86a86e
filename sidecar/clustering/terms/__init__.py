"""From tokens to what the methods see of a hit: its terms and its embedding."""
