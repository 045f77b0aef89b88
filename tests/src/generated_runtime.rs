//! A runtime of many short compiles and a few long `opt` runs, with a recipe and with CMake's lists.

use crate::Tree;

const SOURCES: usize = 150;

const RECIPE: &str = r#"format = 1
targets.amdgcn--.devices = ["tahiti", "gfx900", "gfx1030"]
[library.runtime]
sources = ["*.cl"]
flags = ["-nogpulib", "-cl-no-stdinc", "-O2"]
steps = ["compile", "link", "optimize"]
output = "{device}.bc"
"#;

const LISTS: &str = r"cmake_minimum_required(VERSION 3.20)
project(runtime NONE)
file(GLOB sources *.cl)
foreach(device tahiti gfx900 gfx1030)
  set(objects)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME)
    set(object ${device}-${name}.bc)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d VERBATIM
      COMMAND ${TOOLS}/clang --target=amdgcn-- -mcpu=${device} -c -emit-llvm -nogpulib -cl-no-stdinc -O2
        -MD -MF ${object}.d -o ${object} ${source})
    list(APPEND objects ${object})
  endforeach()
  add_custom_command(OUTPUT ${device}.linked DEPENDS ${objects} COMMAND ${TOOLS}/llvm-link -o ${device}.linked ${objects})
  add_custom_command(OUTPUT ${device}.bc DEPENDS ${device}.linked COMMAND ${TOOLS}/opt -O3 -o ${device}.bc ${device}.linked)
  add_custom_target(${device} ALL DEPENDS ${device}.bc)
endforeach()
";

/// One builtin for each vector width, as OpenCL libraries have them.
const HEADER: &str = "#define ONE(name, type, k) __attribute__((overloadable)) type name(type x, type y) { \\
  type sum = x; for (int i = 0; i < 12; i++) sum = sum * x + y / (sum + (type)(k + i)); return sum; }
#define WIDTHS(name, type, k) ONE(name, type, k) ONE(name, type##2, k) ONE(name, type##4, k) ONE(name, type##8, k)
#define VECTORS(type) typedef type type##2 __attribute__((ext_vector_type(2))); \\
  typedef type type##4 __attribute__((ext_vector_type(4))); typedef type type##8 __attribute__((ext_vector_type(8)));
VECTORS(float) VECTORS(int)
";

impl Tree {
    /// That runtime.
    pub fn generated() -> Self {
        let tree = Self::new(&[
            ("llvm-components.toml", RECIPE),
            ("CMakeLists.txt", LISTS),
            ("all.h", HEADER),
            ("helper.cl", &Self::generated_helper(1)),
        ]);
        for index in 0..SOURCES {
            tree.write(&format!("f{index}.cl"), &Self::generated_source(index, 1));
        }
        tree
    }

    /// The text of one of its sources. Each value of `change` gives other code, and it starts at 1.
    pub fn generated_source(index: usize, change: usize) -> String {
        let mut text = format!(
            "#include \"all.h\"\nWIDTHS(f{index}, float, {index}) WIDTHS(f{index}, int, {change})\n"
        );
        if index % 10 == 9 {
            text += &format!(
                "float helper(float); float g{index}(float x) {{ return helper(f{index}(x, x)); }}\n"
            );
        }
        text
    }

    /// The same for the source of a function that a tenth of the others call.
    pub fn generated_helper(change: usize) -> String {
        format!("float helper(float x) {{ return x * x + {change}; }}\n")
    }

    /// Has CMake configure it in a folder.
    pub fn configure(&self, folder: &str) {
        let tools = self.llvm.tool("");
        self.shell(&format!(
            "cmake -G Ninja -S src -B {folder} -DTOOLS={}",
            tools.display()
        ));
    }
}
