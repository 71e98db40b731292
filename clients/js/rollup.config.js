export default {
  input: "src/client.js",
  // The source has nothing unused, and the bundle should read as it does.
  treeshake: false,
  plugins: [
    {
      // The bundle defines these types itself, and a game that copies it has no such files.
      name: "drop-type-imports",
      renderChunk: (code) => code.replace(/^\/\*\* @import .* \*\/\n+/gm, ""),
    },
  ],
  output: {
    file: "playheat.js",
    format: "es",
    banner: "// playheat's browser client. MIT OR Apache-2.0. Generated from src/ by `npm run build` in clients/js.\n",
  },
};
