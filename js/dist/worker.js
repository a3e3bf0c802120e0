import{c as o}from"./chunk-X3OXXMSL.js";export{o as loadModel};//node-do-not-add-exception-line
