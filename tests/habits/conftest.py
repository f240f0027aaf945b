def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs on the whole corpus, or starts many processes")
