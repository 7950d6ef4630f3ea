"""clang-tidy's cache and its plugin hide no finding."""

import json
import shutil
import sys

from project import ROOT, ScratchTest

SOURCE = '#include "A.h"\n#include <utility>\n\nint get() { return getValue(); }\n'
HEADER = "inline int getValue() { return 1; }\n"


class CachedTidy(ScratchTest):
    def lint(self, *flags: str, succeeds: bool) -> str:
        source = self.scratch / "lib/A.cpp"
        command = f"c++ -std=c++20 {' '.join(flags)} -o A.o -c {source}"
        entry = {"directory": str(self.scratch), "file": str(source)}
        self.write("compile_commands.json", json.dumps([entry | {"command": command}]))
        script = ROOT / "tools/support/cached_tidy.py"
        options = ("--build=.", "--cache=cache", "lib/A.h")
        return self.call(sys.executable, script, *options, succeeds=succeeds)

    def test_a_pass_is_remembered_until_an_input_changes(self) -> None:
        configuration = shutil.copy(ROOT / ".clang-tidy", self.scratch)
        self.write("lib/A.cpp", SOURCE + "#ifdef BAD\nint bad_variable;\n#endif\n")
        self.write("lib/A.h", HEADER)
        self.assertIn("1 of 1 sources", self.lint(succeeds=True))
        self.assertIn("0 of 1 sources", self.lint(succeeds=True))

        self.assertIn("'bad_variable'", self.lint("-DBAD", succeeds=False))

        self.write("lib/A.h", HEADER + "void bad_function();\n")
        for _ in range(2):
            self.assertIn("'bad_function'", self.lint(succeeds=False))

        self.write("lib/A.h", HEADER)
        with open(configuration, "a") as file:
            file.write("  readability-identifier-naming.FunctionPrefix: se\n")
        self.assertIn("'getValue'", self.lint(succeeds=False))
