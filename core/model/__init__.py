"""What is stored about background work: a turn, and the job that it runs. Plain data, which front ends may import."""
