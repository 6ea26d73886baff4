package chartsync
