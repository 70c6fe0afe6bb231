from setuptools import Extension, setup

probe = Extension("byte_probe", ["byte_probe.pyx"], language="c++", include_dirs=["own"])
setup(ext_modules=[probe])
