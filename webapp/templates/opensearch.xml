<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>torch-kb</ShortName>
  <Description>Executed fixes for PyTorch, CUDA, Hugging Face and TensorFlow</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml">{{ home }}static/icon.svg</Image>
  <Url type="text/html" method="get" template="{{ home }}search/?q={searchTerms}"/>
</OpenSearchDescription>
