"""The arithmetic of the fitness measures; ``engine.measures.base`` gives their signature."""
