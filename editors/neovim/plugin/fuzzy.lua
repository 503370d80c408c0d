-- Needs Neovim 0.11 or later.
vim.filetype.add({ extension = { fuzzy = "fuzzy" } })
vim.lsp.config("fuzzydsl", { cmd = { "fuzzydsl", "lsp" }, filetypes = { "fuzzy" } })
vim.lsp.enable("fuzzydsl")
