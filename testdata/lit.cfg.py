from pyrepro_opt.golden.suite import configure

configure(config)  # noqa: F821 (lit defines it)
