from setuptools import Extension, setup

setup(ext_modules=[Extension("byte_probe", ["byte_probe.pyx"], language="c++")])
