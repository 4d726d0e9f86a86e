"""What a request may use up: time, memory, threads and login attempts."""
