"""Our own linker, against LLVM's."""

import ctypes
import platform
import subprocess
import sys

import pytest
from samples import prose

import kt_coder
from kt_coder.native import elf

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="elsewhere LLVM always links"
)

COMPRESS = """
import sys, kt_coder
sys.stdout.buffer.write(kt_coder.compress(sys.stdin.buffer.read(), model=sys.argv[1]))
print("llvmlite.binding" in sys.modules, file=sys.stderr)
"""
DECLINE = "from kt_coder.native import elf; elf.link = lambda *_: None"


@pytest.mark.parametrize("model", ["mix", "stubborn"])
@pytest.mark.parametrize(("prelude", "loads_llvm"), [("", b"False"), (DECLINE, b"True")])
def test_both_linkers_give_the_same_bytes(model, prelude, loads_llvm):
    data = prose(5000)
    expected = kt_coder.compress(data, model=model)
    line = [sys.executable, "-c", prelude + COMPRESS, model]
    result = subprocess.run(line, input=data, capture_output=True, check=True)
    assert (result.stdout, result.stderr.strip()) == (expected, loads_llvm)


def object_code(ir):
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(
        reloc="pic", codemodel="small"
    )
    return machine.emit_object(llvm.parse_assembly(ir))


def test_constants_and_c_functions_are_reached():
    code = object_code("""
        @value = internal constant i64 -42
        declare i64 @labs(i64) nobuiltin
        define i64 @entry() nounwind {
            %1 = load volatile i64, ptr @value
            %2 = call i64 @labs(i64 %1)
            ret i64 %2
        }""")
    _pages, entry = elf.link(code, "entry")
    assert ctypes.CFUNCTYPE(ctypes.c_int64)(entry)() == 42


@pytest.mark.parametrize(
    "declaration",
    ["internal global i64 1", "external global i64", "internal constant ptr @entry"],
    ids=["writable", "foreign", "absolute address"],
)
def test_anything_more_is_declined(declaration):
    entry = "define i64 @entry() nounwind { %1 = load volatile i64, ptr @value \n ret i64 %1 }"
    assert elf.link(object_code(f"@value = {declaration}\n{entry}"), "entry") is None
