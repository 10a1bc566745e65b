from dora import Node

print(*(event["value"][0].as_py() for event in Node() if event["type"] == "INPUT"))
