# conda env create -f environment.yml, run in the checkout
name: numtopo
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - autograd>=1.8
  - bokeh>=3.6,<4
  - loky>=3.4
  - matplotlib-base>=3.10
  - ml_dtypes>=0.4
  - numba>=0.62,<0.69
  - numpy>=2.0
  - pandas>=2.2.2
  - pillow>=10.1
  - psutil>=5.9
  - scipy>=1.15
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      - .
