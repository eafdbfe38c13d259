from hypothesis import settings

# Seeded and untimed, so that a property test gives the same verdict on every machine.
settings.register_profile(
    "evofeat", derandomize=True, deadline=None, database=None, max_examples=60
)
settings.load_profile("evofeat")
