# Use with: source activate.sh
export CONDA_PREFIX=@ROOT@/home/envs/taichi
export PATH=@ROOT@/home/envs/taichi/bin"${PATH:+:$PATH}"
PS1="(taichi) ${PS1-}"
