"""An operator's file, and the making and ending of its instances."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import re
import sys
from types import ModuleType
from typing import Any, Callable, cast


class OperatorError(Exception):
    """A mistake in an operator that its text explains, with no need of a traceback."""


def _is_free_name(name: str, path: str) -> bool:
    """Whether importing `name` would give this file, or nothing."""
    if name in sys.modules or not name.isidentifier():
        return False
    spec = importlib.util.find_spec(name)
    return spec is None or spec.origin is None or os.path.realpath(spec.origin) == path


def _module_name(path: str) -> str:
    """The file's stem, unless that would hide another module, as `operator.py` would."""
    stem = name = os.path.splitext(os.path.basename(path))[0].replace(".", "_")
    number = 1
    while name in sys.modules or (name == stem and not _is_free_name(name, path)):
        number += 1
        name = f"{stem}_{number}"
    return name


class Code:
    """A file that has been imported already, by another operator or otherwise, is not run again."""

    def __init__(self, path: str) -> None:
        self.path = os.path.realpath(path)
        folder = os.path.dirname(self.path)
        if folder not in sys.path:
            sys.path.append(folder)
        self._source = self._read()
        stem = os.path.splitext(os.path.basename(self.path))[0]
        loaded = sys.modules.get(stem)
        if loaded is None or os.path.realpath(getattr(loaded, "__file__", None) or "") != self.path:
            loaded = self._execute(_module_name(self.path), {})
        self._module = loaded
        self.operator_class = _find_class(loaded)

    def hidden_neighbours(self) -> list[tuple[str, str]]:
        """Modules beside this file that it imports, each with the other file that it got."""
        hidden = []
        source = self._source.decode(errors="replace")
        for name in dict.fromkeys(re.findall(r"^\s*(?:import|from) +(\w+)", source, re.MULTILINE)):
            own = os.path.join(os.path.dirname(self.path), f"{name}.py")
            other = os.path.realpath(getattr(sys.modules.get(name), "__file__", None) or own)
            if own != self.path and os.path.isfile(own) and other != os.path.realpath(own):
                hidden.append((own, other))
        return hidden

    def _read(self) -> bytes:
        with open(self.path, "rb") as file:
            return file.read()

    def _execute(self, name: str, inherited: dict[str, Any]) -> ModuleType:
        """From the source: a cached compilation would miss a second edit within one second."""
        loader = importlib.machinery.SourceFileLoader(name, self.path)
        spec = importlib.machinery.ModuleSpec(name, loader, origin=self.path)
        module = importlib.util.module_from_spec(spec)
        vars(module).update(inherited, __file__=self.path)
        previous = sys.modules.get(name)
        sys.modules[name] = module
        try:
            exec(compile(self._source, self.path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            if previous:
                sys.modules[name] = previous
            raise
        return module

    def reload(self) -> bool:
        """False if the file is unchanged. The old code keeps its own globals, whatever happens."""
        source = self._read()
        if source == self._source:
            return False
        self._source = source
        inherited = {key: value for key, value in vars(self._module).items() if key != "Operator"}
        module = self._execute(self._module.__name__, inherited)
        self.operator_class = _find_class(module)
        self._module = module
        return True


def _find_class(module: ModuleType) -> Any:
    found = getattr(module, "Operator", None)
    if not callable(found):
        raise OperatorError("the file defines no class named Operator")
    return found


def _guard_finalizer(kind: Any) -> set[int]:
    """Makes a class's `__del__` skip one call for each instance whose id is in the returned set."""
    finalizer = kind.__del__
    if "__del__" in vars(kind) and hasattr(finalizer, "ids_to_skip"):
        return cast("set[int]", finalizer.ids_to_skip)
    ids_to_skip: set[int] = set()

    # `id` is bound here, since this may run when the builtins are gone.
    def guarded(self: object, id_of: Callable[[object], int] = id) -> None:
        if id_of(self) in ids_to_skip:
            ids_to_skip.remove(id_of(self))
        else:
            finalizer(self)

    vars(guarded)["ids_to_skip"] = ids_to_skip
    kind.__del__ = guarded
    return ids_to_skip


def make_instance(operator_class: Any) -> Any:
    """An instance whose `__init__` failed never has its `__del__` run."""
    if type(operator_class).__call__ is not type.__call__ or not hasattr(operator_class, "__del__"):
        return operator_class()
    instance = operator_class.__new__(operator_class)
    try:
        instance.__init__()
    except BaseException:
        _guard_finalizer(type(instance)).add(id(instance))
        raise
    return instance


def end_instance(instance: Any) -> None:
    """Runs `__del__` now and never again, even if a thread or a cycle still refers to it."""
    if not hasattr(type(instance), "__del__"):
        return
    try:
        ids_to_skip = _guard_finalizer(type(instance))
    except TypeError:
        return  # A class of an extension module cannot be changed, so the collector has to do it.
    try:
        type(instance).__del__(instance)
    finally:
        ids_to_skip.add(id(instance))
