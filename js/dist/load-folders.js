import{a,b}from"./chunk-RQ6NHVWK.js";export{a as folderOf,b as folderOfFiles};//node-do-not-add-exception-line
