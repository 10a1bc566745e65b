"""Modules, and `dora expand`."""

import json
import os
import re
import resource
import subprocess

import pytest
import yaml

from harness import inputs_of, source_of, text_of

ARM = """
    module:
      name: arm
      inputs: [goal]
      inputs_optional: [limit]
      outputs: [pose, plan, force, grip]
    build: echo arm
    nodes:
      - id: driver
        path: driver.py
        args: ${_param.speed} $PARAM_SPEED $PARAM_SPEEDY ${_param.SPEED} ${_param.gain}
        build: echo driver
        env: {SIDE: inner, PARAM_SPEED: inner}
        inputs:
          goal: _mod/goal
          few: {source: _mod/goal, queue_size: 3}
          limit: _mod/limit
          logs: dora/logs/info/planner
          tick: dora/timer/secs/1
          clock: camera/image
        input_types: {limit: std/core/v1/Bool}
        outputs: [pose]
      - id: planner
        operator: {python: ../plan.py, inputs: {pose: driver/pose}, outputs: [plan]}
      - id: sense
        operators:
          - {id: wrist, shared-library: lib/wrist, inputs: {plan: planner/plan}, outputs: [force]}
          - {id: skin, python: {source: ./skin.py}}
      - id: hand
        module: hand/hand.yml
        params: {gain: 2}
        env: {SIDE: hand}
        inputs: {force: sense/wrist/force, limit: _mod/limit}
"""
HAND = """
    module: {name: hand, inputs: [force], inputs_optional: [limit], outputs: [grip]}
    build: echo hand
    nodes:
      - id: finger
        path: finger
        args: ["${_param.gain}", "${_param.speed}"]
        inputs: {force: _mod/force, limit: {source: _mod/limit, queue_size: 1}}
        outputs: [grip, private]
"""
ROBOT = """
    nodes:
      - id: camera
        path: camera
        inputs: {a: left/pose, b: left/plan, c: left/force, d: {source: left/grip}}
        outputs: [image]
      - id: left
        module: parts/arm.yml
        build: echo left
        env: {SIDE: left, RATE: 007}
        params: {speed: 5, gain: 1.10}
        inputs:
          goal: {source: camera/image, queue_size: 7, queue_policy: backpressure}
"""
RELAY = """
    module: {name: relay, inputs: [data], outputs: [copy]}
    nodes:
      - {id: node, path: relay, inputs: {data: _mod/data}, outputs: [copy]}
"""


def dora(flow, *words, status=0):
    result = subprocess.run(
        [flow.dora, *words],
        cwd=flow.folder,
        env=flow.env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == status, result.stderr
    return result


def expand(flow, file="flow.yml"):
    """The flat nodes by id, with every value as text."""
    flat = yaml.load(dora(flow, "expand", file).stdout, yaml.BaseLoader)
    return {node["id"]: node for node in flat["nodes"]}


def problems(flow):
    lines = dora(flow, "validate", "flow.yml", "--format", "json", status=1).stdout.splitlines()
    return [json.loads(line) for line in lines]


def write_robot(flow):
    flow.write("parts/arm.yml", ARM)
    flow.write("parts/hand/hand.yml", HAND)
    flow.write("flow.yml", ROBOT)


def write_module(flow, name, nodes, **header):
    flow.write(f"{name}.yml", json.dumps({"module": {"name": name, **header}, "nodes": nodes}))


@pytest.fixture
def robot(flow):
    write_robot(flow)
    return expand(flow)


def test_ids_and_sources_follow_the_instance(robot):
    assert list(robot) == [
        "camera",
        "left.driver",
        "left.planner",
        "left.sense",
        "left.hand.finger",
    ]
    assert robot["camera"]["inputs"] == {
        "a": "left.driver/pose",
        "b": "left.planner/plan",
        "c": "left.sense/wrist/force",
        "d": {"source": "left.hand.finger/grip"},
    }
    assert robot["left.driver"]["inputs"] == {
        "goal": {"source": "camera/image", "queue_size": "7", "queue_policy": "backpressure"},
        "few": {"source": "camera/image", "queue_size": "3", "queue_policy": "backpressure"},
        "logs": "dora/logs/info/left.planner",
        "tick": "dora/timer/secs/1",
        "clock": "camera/image",
    }
    assert robot["left.driver"]["input_types"] == {}
    assert robot["left.planner"]["operator"]["inputs"] == {"pose": "left.driver/pose"}
    assert robot["left.sense"]["operators"][0]["inputs"] == {"plan": "left.planner/plan"}
    assert robot["left.hand.finger"]["inputs"] == {"force": "left.sense/wrist/force"}


def test_a_bound_optional_input_reaches_a_nested_module(flow):
    write_robot(flow)
    flow.write("flow.yml", ROBOT + "          limit: dora/timer/secs/2\n")
    limit = expand(flow)["left.hand.finger"]["inputs"]["limit"]
    assert limit == {"source": "dora/timer/secs/2", "queue_size": "1"}


def test_params_and_env(robot):
    driver, finger = robot["left.driver"], robot["left.hand.finger"]
    assert driver["args"] == "5 5 $PARAM_SPEEDY ${_param.SPEED} 1.10"
    assert driver["env"] == {
        "SIDE": "inner",
        "RATE": "007",
        "PARAM_SPEED": "5",
        "PARAM_GAIN": "1.10",
    }
    assert finger["args"] == ["2", "${_param.speed}"]
    assert finger["env"] == {"SIDE": "hand", "RATE": "007", "PARAM_SPEED": "5", "PARAM_GAIN": "2"}
    assert "env" not in robot["camera"]


def test_builds_run_from_the_outside_in(robot):
    outer = ["echo left", "echo arm"]
    assert robot["left.driver"]["build"] == [*outer, "echo driver"]
    assert robot["left.hand.finger"]["build"] == [*outer, "echo hand"]
    assert robot["left.planner"]["operator"]["build"] == outer
    assert [hosted.get("build") for hosted in robot["left.sense"]["operators"]] == [outer, None]


def test_code_is_found_beside_its_module(robot):
    wrist, skin = robot["left.sense"]["operators"]
    assert robot["left.driver"]["path"] == "parts/driver.py"
    assert robot["left.hand.finger"]["path"] == "parts/hand/finger"
    assert robot["left.planner"]["operator"]["python"] == "plan.py"
    assert wrist["shared-library"] == "parts/lib/wrist"
    assert skin["python"] == {"source": "parts/skin.py"}


def test_only_relative_files_are_rebased_and_deploy_is_a_default(flow):
    nodes = [
        {"path": "shell", "args": "true"},
        {"path": "dynamic"},
        {"path": "http://127.0.0.1/node"},
        {"path": "/bin/true"},
        {"path": "$HOME/node"},
        {"path": "node", "git": "repository"},
        {"path": "../shell", "deploy": {"machine": "own"}},
    ]
    write_module(flow, "parts/m", [{"id": f"n{i}", **node} for i, node in enumerate(nodes)])
    flow.write("flow.yml", "nodes: [{id: m, module: parts/m.yml, deploy: {machine: arm}}]")
    flow.env["HOME"] = str(flow.folder)
    flat = expand(flow).values()
    assert [node["path"] for node in flat] == [*(node["path"] for node in nodes[:-1]), "./shell"]
    assert [node["git"] for node in flat if "git" in node] == ["parts/repository"]
    assert [node["deploy"]["machine"] for node in flat] == ["arm"] * 6 + ["own"]


def test_two_instances_run(flow):
    def add_word():
        import os
        import sys

        from dora import Node

        node = Node()
        for event in inputs_of(node):
            text = text_of(event) if event["id"] == "text" else "start"
            text += f" {sys.argv[1]}={os.environ['PARAM_WORD']}"
            print(text, os.path.exists("flow.yml"))
            node.send_output("text", text.encode())
            break

    flow.write("parts/add.py", f"{source_of(add_word)}\nadd_word()\n")
    inputs = {"text": "_mod/text", "tick": "_mod/tick"}
    node = {"id": "add", "path": "add.py", "args": "$PARAM_WORD", "inputs": inputs}
    ports = {"inputs_optional": list(inputs), "outputs": ["text"]}
    write_module(flow, "parts/add", [{**node, "outputs": ["text"]}], **ports)
    tick = {"tick": "dora/timer/millis/10"}
    flow.add("one", module="parts/add.yml", params={"word": "a"}, inputs=tick)
    flow.add("two", module="parts/add.yml", params={"word": "$b"}, inputs={"text": "one/text"})
    assert flow.run().printed("two.add") == ["start a=a $b=$b True"]


def test_the_flat_file_is_the_same_dataflow(flow):
    write_robot(flow)
    flat = dora(flow, "expand", "flow.yml").stdout
    flow.write("flat.yml", flat)
    assert dora(flow, "expand", "flat.yml").stdout == flat

    def edges(file):
        lines = dora(flow, "graph", file, "--mermaid").stdout.splitlines()
        return sorted(line.strip() for line in lines if "-->" in line)

    assert len(edges("flow.yml")) >= 10
    assert edges("flat.yml") == edges("flow.yml")


def test_values_stay_as_typed(flow):
    text = r"""
        x-shared: &shared {A: 1.10, B: "007", C: 'yes', D: "a\n\t\nb", E: "é: #", "<<": "", F: ~}
        nodes:
          - id: a
            path: a
            args:
            env: {<<: *shared, G: !!str 12, H: "two\n lines\n\n", I: "\e[2J", "1": 0x10}
    """
    typed = yaml.safe_load(flow.write("flow.yml", text).read_text())
    flat = dora(flow, "expand", "flow.yml").stdout
    assert yaml.safe_load(flat) == typed
    assert "A: 1.10\n" in flat
    flow.write("flat.yml", flat)
    assert dora(flow, "expand", "flat.yml").stdout == flat


USER = """
    nodes:
      - {id: source, path: source, outputs: [data]}
      - {id: first, module: parts/relay.yml, inputs: {data: source/data}}
      - {id: second, module: parts/relay.yml, inputs: {data: first/copy}}
"""
FIRST = "id: first, module: parts/relay.yml"

# In which file, what is replaced by what, the text at the caret, the message, the suggestion.
MISTAKES = [
    (USER, FIRST, FIRST.replace("relay", "realy"), "parts/realy", "cannot find", "parts/relay.yml"),
    (USER, FIRST, "id: first, module: ../relay.yml", "../", "outside the dataflow's folder", None),
    (USER, FIRST, "id: first, module: /relay.yml", "/relay", "must be relative", None),
    (USER, FIRST, "id: first, module: parts", "parts,", "is not a file", None),
    (USER, FIRST, "id: first, module: [a]", "module", "must be a single value", None),
    (USER, FIRST, FIRST + ", parms: {}", "parms", "unknown key", "params"),
    (USER, FIRST, FIRST + ", path: a", "path", "unknown key", None),
    (USER, FIRST, FIRST + ", params: {a-b: 1}", "a-b", "cannot name a parameter", None),
    (USER, FIRST, FIRST + ", params: {a: 1, A: 2}", "A:", 'both set "PARAM_A"', None),
    (USER, FIRST, FIRST + ", params: {a: [1]}", "a: [", "must be a single value", None),
    (USER, FIRST, FIRST + ", env: [1]", "env", "must be a map", None),
    (USER, "id: second, ", "", "{module", "has no id", None),
    (USER, "id: second", "id: source", "source,", "already has the id", None),
    (USER, "{data: source/data}", "{dta: source/data}", "dta", "unknown module input", "data"),
    (USER, ", inputs: {data: source/data}", "", "{id: first", 'needs the input "data"', None),
    (USER, "source/data", "source/dat", "dat}", "unknown output", "data"),
    (USER, "first/copy", "first/cpy", "cpy", "unknown module output", "copy"),
    (USER, "first/copy", "frist/copy", "frist", "unknown node", "first"),
    (RELAY, "_mod/data", "_mod/dta", "dta", "unknown module input", "data"),
    (RELAY, "_mod/data", "mod/data", "mod/", "unknown node", "_mod"),
    (RELAY, "_mod/data", "noed/copy", "noed", "unknown node", "node"),
    (RELAY, "_mod/data", "dora/timer/milis/1", "milis", "unknown", "millis"),
    (RELAY, "path: relay", "path: relay, arsg: a", "arsg", "unknown key", "args"),
    (RELAY, "path: relay", "path: 'relay", "'relay", "never closed", None),
    (RELAY, "id: node", "id: _mod", "_mod,", "choose another id", None),
    (RELAY, "name: relay, ", "", "module", "has no name", None),
    (RELAY, "inputs: [data]", "input: [data]", "input", "unknown key", "inputs"),
    (RELAY, "[data]", "[data], inputs_optional: [data]", "data], out", "and optional", None),
    (RELAY, "[data], outputs: [copy]", "[data], outputs: [copy, cpy]", "cpy", "unknown", "copy"),
    (RELAY, "nodes:", "nodes:\n      - {id: b, path: b, outputs: [copy]}", "copy", "both", None),
    (RELAY, "nodes:", "node:", "node:", "unknown key", "nodes"),
]


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake[2])
def test_a_mistake_is_reported_once_and_in_its_place(flow, mistake):
    text, old, new, at, message, suggestion = mistake
    files = {USER: "flow.yml", RELAY: "parts/relay.yml"}
    for content, name in files.items():
        flow.write(name, content.replace(old, new) if content is text else content)
    (problem,) = problems(flow)
    line = (flow.folder / files[text]).read_text().splitlines()[problem["line"] - 1]
    assert (problem["file"], problem["excerpt"]) == (files[text], line)
    assert line[problem["column"] - 1 :].startswith(at)
    assert message in problem["message"]
    assert problem["suggestion"] == suggestion


def test_mistakes_in_several_files_come_file_by_file(flow):
    flow.write("robot/parts/relay.yml", RELAY.replace("_mod/data", "_mod/dta"))
    flow.write("robot/empty.yml", "")
    last = "      - {id: none, module: empty.yml}\n      - {id: last, path: a, arsg: a}\n"
    flow.write("robot/flow.yml", USER + last)
    result = dora(flow, "expand", "robot/flow.yml", status=1)
    assert result.stdout == ""
    assert result.stderr.splitlines() == [
        'robot/flow.yml:6:25: unknown key "arsg"; did you mean "args"?',
        "    6 |   - {id: last, path: a, arsg: a}",
        "      |                         ^",
        'robot/parts/relay.yml:3:49: unknown module input "dta"; did you mean "data"?',
        "    3 |   - {id: node, path: relay, inputs: {data: _mod/dta}, outputs: [copy]}",
        "      |                                                 ^",
        "robot/empty.yml: the file is empty; fill it in, or remove it",
    ]


@pytest.mark.parametrize(
    ("target", "chain"),
    [("./b.yml", "parts/b.yml -> parts/b.yml"), ("../a.yml", "a.yml -> parts/b.yml -> a.yml")],
)
def test_a_module_that_includes_itself(flow, target, chain):
    flow.write("flow.yml", "nodes: [{id: a, module: a.yml}]")
    write_module(flow, "a", [{"id": "b", "module": "parts/b.yml"}])
    write_module(flow, "parts/b", [{"id": "again", "module": target}])
    (problem,) = problems(flow)
    assert problem["file"] == "parts/b.yml"
    assert problem["message"].startswith(f"a module cannot include itself: {chain}; ")


def write_levels(flow, levels, width, innermost):
    for level in range(1, levels):
        nodes = [{"id": f"n{i}", "module": f"{level + 1}.yml"} for i in range(width)]
        write_module(flow, str(level), nodes)
    write_module(flow, str(levels), innermost)
    flow.write("flow.yml", "nodes: [{id: top, module: 1.yml}]")


def test_modules_nest_eight_levels_deep(flow):
    write_levels(flow, 8, 1, [{"id": "a", "path": "a"}])
    assert list(expand(flow)) == ["top" + ".n0" * 7 + ".a"]
    write_levels(flow, 9, 1, [{"id": "a", "path": "a"}])
    assert "more than 8 levels deep: flow.yml -> 1.yml -> " in problems(flow)[0]["message"]
    flow.write("flow.yml", "nodes: [{id: fits, module: 2.yml}, {id: top, module: 1.yml}]")
    assert "more than 8 levels deep" in problems(flow)[0]["message"]


@pytest.mark.parametrize("innermost", [[], [{"id": "a", "path": "a"}]])
def test_expansion_is_bounded(flow, innermost):
    write_levels(flow, 8, 50, innermost)
    (problem,) = problems(flow)
    assert (problem["file"], problem["line"]) == ("flow.yml", 1)
    assert problem["message"].startswith("modules expand to more than")


def test_substitution_is_bounded(flow):
    write_module(flow, "m", [{"id": "a", "path": "a", "args": "$PARAM_A " * 100_000}])
    flow.write("flow.yml", f"nodes: [{{id: m, module: m.yml, params: {{a: {'x' * 500_000}}}}}]")
    assert problems(flow)[0]["message"].startswith("modules expand to more than")


def test_a_module_is_a_small_regular_file(flow):
    flow.write("big.yml", RELAY + "#" * 2**20)
    os.mkfifo(flow.folder / "pipe.yml")
    flow.write("flow.yml", "nodes: [{id: a, module: big.yml}, {id: b, module: pipe.yml}]")
    assert [problem["message"].partition(";")[0] for problem in problems(flow)] == [
        '"big.yml" is larger than 1 MiB',
        '"pipe.yml" is not a file',
    ]
    assert "larger than 1 MiB" in dora(flow, "expand", "--module", "big.yml", status=1).stderr


def test_loading_time_is_linear(flow):
    def seconds(count):
        nodes = [
            {"id": f"n{i}", "module": "relay.yml", "inputs": {"data": f"n{(i + 1) % count}/copy"}}
            for i in range(count)
        ]
        flow.write("flow.yml", json.dumps({"nodes": nodes}, indent=1))
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        assert f"valid: {count} nodes" in dora(flow, "validate", "flow.yml").stdout
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    flow.write("relay.yml", RELAY)
    assert min(seconds(5000) for _ in range(3)) < 25 * min(seconds(500) for _ in range(3))


def test_a_module_is_checked_alone(flow):
    write_robot(flow)
    result = dora(flow, "expand", "--module", "parts/arm.yml")
    assert result.stdout == "parts/arm.yml is a valid module\n"
    assert re.findall(r"^parts.*?, ", result.stderr, re.MULTILINE) == [
        'parts/arm.yml:19:14: warning: the module has no node "camera", '
    ]
    flow.write("parts/hand/hand.yml", HAND.replace("queue_size: 1", "queue_size: many"))
    result = dora(flow, "expand", "--module", "parts/arm.yml", status=1)
    assert 'parts/hand/hand.yml:7:73: queue_size cannot be "many"' in result.stderr


def test_a_module_and_a_dataflow_are_told_apart(flow):
    write_robot(flow)
    assert "this file is a module" in dora(flow, "expand", "parts/arm.yml", status=1).stderr
    assert "is not a module" in dora(flow, "expand", "--module", "flow.yml", status=1).stderr


def test_a_parameter_that_the_instance_lacks_is_warned_of(flow):
    write_module(flow, "m", [{"id": "n", "path": "/bin/true", "args": "${_param.width}"}])
    flow.write("flow.yml", "nodes: [{id: m, module: m.yml, params: {widht: 3}}]")
    text = flow.command(flow.dora, "validate", "flow.yml").finish().text
    assert 'warning: "${_param.width}" is passed on as it stands' in text
