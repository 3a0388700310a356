from proa.distributed.launch.main import launch

launch()
