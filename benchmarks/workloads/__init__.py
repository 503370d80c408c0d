"""Each workload is a function from Resources to a Workload."""

from benchmarks.workloads import clustering, emitted, inference, latency, optimisers

WORKLOADS = {
    "mamdani": inference.mamdani,
    "mamdani-exact": inference.mamdani_exact,
    "gaussian": inference.gaussian,
    "bell": inference.bell,
    "hybrid": optimisers.hybrid,
    "swarm": optimisers.swarm,
    "ga": optimisers.ga,
    "fcm": clustering.fcm,
    "som": clustering.som,
    "row-mamdani": latency.row_mamdani,
    "row-gaussian": latency.row_gaussian,
    "row-bell": latency.row_bell,
    "c-mamdani": emitted.c_mamdani,
    "c-gaussian": emitted.c_gaussian,
    "c-bell": emitted.c_bell,
    "start-predict": latency.start_predict,
    "start-check": latency.start_check,
}
