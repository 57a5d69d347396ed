function changesBanner() {}
