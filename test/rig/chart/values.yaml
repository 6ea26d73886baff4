greeting: hello
image: registry.example.com/hello:1
replicas: 1
