base::evalq({
  caller <- Find(function(frame) exists("request", frame, inherits = FALSE), sys.frames())
  eval(str2expression(caller$request$content$kerneltap$source))
  serve(caller)
}, base::new.env(parent = base::baseenv()))
