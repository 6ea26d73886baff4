apiVersion: v2
name: hello
description: A sample chart, a Deployment and the ConfigMap that it reads.
version: 0.1.0
