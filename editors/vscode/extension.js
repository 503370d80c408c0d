// Starts `fuzzydsl lsp`, which does everything but the highlighting.
const { existsSync } = require("node:fs");
const { join } = require("node:path");
const { commands, window, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const IN_VENV = process.platform === "win32" ? ".venv/Scripts/fuzzydsl.exe" : ".venv/bin/fuzzydsl";
let client;

function program() {
  const folders = (workspace.isTrusted && workspace.workspaceFolders) || [];
  const local = folders.map((folder) => join(folder.uri.fsPath, IN_VENV)).find(existsSync);
  return workspace.getConfiguration("fuzzydsl").get("path") || local || "fuzzydsl";
}

async function restart() {
  await deactivate();
  const command = program();
  // Windows looks for a program in the current folder first, so an untrusted workspace must not be that.
  const server = { command, args: ["lsp"], options: workspace.isTrusted ? {} : { cwd: __dirname } };
  client = new LanguageClient("fuzzydsl", server, { documentSelector: [{ language: "fuzzy" }] });
  client.start().catch(async () => {
    const message = `Cannot run "${command} lsp". Install fuzzydsl, or say where it is.`;
    if (await window.showErrorMessage(message, "Set the path")) {
      commands.executeCommand("workbench.action.openSettings", "fuzzydsl.path");
    }
  });
}

function activate(context) {
  context.subscriptions.push(
    commands.registerCommand("fuzzydsl.restart", restart),
    workspace.onDidGrantWorkspaceTrust(restart),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("fuzzydsl.path") && restart()),
  );
  return restart();
}

async function deactivate() {
  await client?.dispose().catch(() => {}); // one that never started cannot be stopped
}

module.exports = { activate, deactivate };
