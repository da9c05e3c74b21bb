"""What the scheduling passes are made of: dependences, partitions, waves and their regions."""
