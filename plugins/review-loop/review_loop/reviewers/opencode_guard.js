// A plugin for the reviewing OpenCode, which keeps its tools inside the project, and away from
// its key files.
// OpenCode's own rules judge a path as it is written, so a link in the change would lead them to
// any file, /proc/self/environ with every secret in it included.
import { realpathSync } from "node:fs"
import { resolve, sep } from "node:path"

const keyFiles = JSON.parse(process.env.REVIEW_LOOP_KEY_FILES)

export const Guard = async () => ({
  "tool.execute.before": async (call, { args }) => {
    const project = process.env.REVIEW_LOOP_READABLE
    const name = call.tool === "read" ? "filePath" : "path"
    const path = realpathSync(resolve(project, args[name] ?? "."))
    if (!(path + sep).startsWith(project + sep) || keyFiles.includes(path)) {
      throw new Error(process.env.REVIEW_LOOP_UNREADABLE)
    }
    args[name] = path
  },
  // No rule of OpenCode's applies to the files that a search finds. It lists each one's lines,
  // indented, below its path.
  "tool.execute.after": async (call, result) => {
    if (call.tool !== "grep") return
    const files = result.output.split(/\n(?! )/)
    const isOfKeys = (lines) => keyFiles.some((path) => lines.startsWith(path + ":"))
    result.output = files.filter((lines) => !isOfKeys(lines)).join("\n")
  },
})
