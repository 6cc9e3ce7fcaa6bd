"""What a consensus run reads and writes: its brief, its files, and what reports and plans say of themselves."""
