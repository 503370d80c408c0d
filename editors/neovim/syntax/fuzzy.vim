if exists("b:current_syntax")
  finish
endif

syntax keyword fuzzyReserved if then is and or not with in fixed
syntax keyword fuzzyConstant true false pi inf nan
syntax match fuzzyNumber /\v<\d+(\.\d+)?([eE][+-]?\d+)?\%?|\.@<!\.\d+/
syntax match fuzzyCall /\v<\K\k*\ze\(/
" These are keywords only where a statement begins.
syntax match fuzzyStatement /\v(^|[;{]|<fixed)@5<=\s*<(model|input|output|family|hedge|norm|rules|data|train|trained|require|membership|inverse|start|table|filter|partition|optimi[sz]e|search|candidates|keep|auto|simplify)>(\s*(\=|i[sn]>))@!/
syntax match fuzzyQuoted /\v`([^`]|``)+`/
syntax region fuzzyString start=/"/ skip=/\\./ end=/"/ oneline
syntax match fuzzyComment /#.*/ contains=@Spell

highlight default link fuzzyReserved Keyword
highlight default link fuzzyConstant Constant
highlight default link fuzzyNumber Number
highlight default link fuzzyCall Function
highlight default link fuzzyStatement Statement
highlight default link fuzzyQuoted Identifier
highlight default link fuzzyString String
highlight default link fuzzyComment Comment

let b:current_syntax = "fuzzy"
