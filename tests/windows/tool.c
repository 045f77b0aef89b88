// Stands in for clang, llvm-link and opt. It copies its inputs to its output, and follows orders in
// them. It fails on a path that a real tool would choke on.
#include <process.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static char *words[1 << 14];
static int count;
static const char *include_folder = ".";
static FILE *output, *depfile;

static void fail(const char *problem, const char *subject) {
  fprintf(stderr, "%s: %s\n", problem, subject);
  exit(1);
}

static FILE *open_file(const char *path, const char *mode) {
  FILE *file = fopen(path, mode);
  if (!file)
    fail("cannot open", path);
  return file;
}

static void add_word(const char *word) {
  if (strstr(word, "\\\\?\\") || (strchr(word, '\\') && strchr(word, '/')))
    fail("bad path", word);
  words[count++] = strdup(word);
}

// Each word of such a file is in quotes.
static void add_response_file(const char *path) {
  FILE *file = open_file(path, "rb");
  char word[1024];
  while (fscanf(file, " \"%1023[^\"]\"", word) == 1)
    add_word(word);
}

static void note_dependency(const char *path) {
  fputc(' ', depfile);
  for (; *path; path++) {
    if (*path == ' ')
      fputc('\\', depfile);
    fputc(*path == '/' ? '\\' : *path, depfile);
  }
}

static void copy(const char *path) {
  FILE *input = open_file(path, "rb");
  char line[1024], name[512], header[1024];
  if (depfile)
    note_dependency(path);
  while (fgets(line, sizeof line, input)) {
    if (sscanf(line, "#include <%511[^>]>", name) == 1) {
      snprintf(header, sizeof header, "%s/%s", include_folder, name);
      copy(header);
    } else if (strstr(line, "#hang")) {
      // A child hangs, so that a stop must reach more than the command itself.
      Sleep(200);
      _spawnl(_P_WAIT, _pgmptr, "tool", "--hang", NULL);
    } else if (strstr(line, "#fail")) {
      while (GetFileAttributes("alive") == INVALID_FILE_ATTRIBUTES)
        Sleep(50);
      fail("told to fail", path);
    } else {
      fputs(line, output);
    }
  }
}

// The file grows for as long as this lives.
static void hang(void) {
  for (int tenth = 0; tenth < 1200; tenth++) {
    FILE *alive = open_file("alive", "ab");
    fputc('.', alive);
    fclose(alive);
    Sleep(100);
  }
  exit(1);
}

int main(int argument_count, char **arguments) {
  for (int index = 1; index < argument_count; index++) {
    if (!strcmp(arguments[index], "--hang"))
      hang();
    else if (arguments[index][0] == '@')
      add_response_file(arguments[index] + 1);
    else
      add_word(arguments[index]);
  }
  for (int index = 0; index < count; index++) {
    if (!strcmp(words[index], "-o")) {
      output = open_file(words[++index], "wb");
      words[index] = "-";
    } else if (!strcmp(words[index], "-MF")) {
      depfile = open_file(words[++index], "wb");
      fputs("output:", depfile);
      words[index] = "-";
    } else if (!strncmp(words[index], "-I", 2)) {
      include_folder = words[index] + 2;
    }
  }
  for (int index = 0; index < count; index++)
    if (words[index][0] != '-')
      copy(words[index]);
  return 0;
}
